- name: Change the rig
  when: not ansible_check_mode
  block:
    - name: Make the service's group, and those that own the cards
      ansible.builtin.group:
        name: "{{ item }}"
        system: true
      loop: ["{{ hashrig_group }}", video, render]
      when: hashrig_create_user | bool

    - name: Make the service's user
      ansible.builtin.user:
        name: "{{ hashrig_user }}"
        group: "{{ hashrig_group }}"
        system: true
        home: /var/lib/hashrig
        create_home: false
        shell: /usr/sbin/nologin
      when: hashrig_create_user | bool

    - name: Send the archive or wheel
      ansible.builtin.copy:
        src: "{{ (hashrig_build.stdout | from_json).path }}"
        dest: "{{ hashrig_root }}/packages/"
        mode: "0644"
        directory_mode: "0755"
      diff: false
      when: not (hashrig_found.stdout | from_json).has_version

    - name: Put the release beside the running one
      ansible.builtin.command:
        argv: ["{{ hashrig_python }}", -Ic, "{{ lookup('ansible.builtin.file', 'release.py') }}", stage]
        expand_argument_vars: false
        stdin: "{{ hashrig_bundle.stdout | string }}"
      register: hashrig_staged
      changed_when: true
      failed_when: false
      no_log: true

    - name: Stop if it could not be installed
      ansible.builtin.fail:
        msg: >-
          The roll-out stopped at {{ inventory_hostname }}, whose service was not touched:
          {{ hashrig_staged.stderr | default('', true) or hashrig_staged.msg }}
      when: hashrig_staged.rc | default(1) != 0

    # With async the rig sees this through, even if the playbook is interrupted.
    - name: Check the config and new pools, reload or restart, and wait for accepted shares
      ansible.builtin.command:
        argv:
          - "{{ (hashrig_staged.stdout | from_json).python }}"
          - -Ic
          - "{{ lookup('ansible.builtin.file', 'switch.py') }}"
          - "{{ request | to_json }}"
        expand_argument_vars: false
      vars:
        request:
          root: "{{ hashrig_root }}"
          release: "{{ (hashrig_staged.stdout | from_json).release }}"
          unit_file: "{{ hashrig_unit_file }}"
          shares: "{{ hashrig_shares | int }}"
          timeout: "{{ hashrig_timeout | float }}"
          rollback_timeout: "{{ hashrig_rollback_timeout | float }}"
          test_pools: "{{ hashrig_test_pools | bool }}"
          reload: "{{ hashrig_reload | bool }}"
          restart_command: "{{ hashrig_restart_command }}"
          stop_command: "{{ hashrig_stop_command }}"
          log_command: "{{ hashrig_log_command }}"
      async: "{{ hashrig_timeout | int + hashrig_rollback_timeout | int + 5000 }}"
      poll: "{{ hashrig_poll }}"
      register: hashrig_switched
      changed_when: true
      failed_when: false
      no_log: true

    - name: Go on only if the rig mines
      ansible.builtin.assert:
        that: outcome.kept
        success_msg: "{{ inventory_hostname }} is {{ outcome.message }}"
        fail_msg: "{{ ['The roll-out stopped at ' ~ inventory_hostname ~ ': ' ~ outcome.message] + outcome.log | default([]) }}"
      vars:
        outcome: >-
          {{ hashrig_switched.stdout | from_json if hashrig_switched.rc | default(1) == 0 else
             {'kept': false, 'message': hashrig_switched.stderr | default('', true) or hashrig_switched.msg} }}
