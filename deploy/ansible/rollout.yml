# ansible-playbook -i FLEET/inventory.yaml rollout.yml -e hashrig_archive=FILE [--check --diff]
- name: Show what would change
  hosts: "{{ hashrig_hosts | default('rigs') }}"
  gather_facts: false
  become: "{{ hashrig_become | default(true) }}"
  any_errors_fatal: true
  tasks:
    - name: Compare each rig with the fleet folder
      ansible.builtin.import_role:
        name: hashrig
        tasks_from: plan

    - name: Stop if a canary is unreachable
      ansible.builtin.fail:
        msg: "The canary {{ inventory_hostname }} is unreachable, so no rig was changed: {{ hashrig_found.msg | default('') }}"
      when: hashrig_unreachable and 'canaries' in group_names

    # A rig that does not change proves nothing, so it is never the canary.
    - name: Queue the rigs that change, canaries first
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: "{{ ['hashrig_queue'] + (['hashrig_first'] if item in canaries else []) }}"
      loop: "{{ changing | select('in', canaries) | list + changing | reject('in', canaries) | list }}"
      vars:
        canaries: "{{ groups.canaries | default([]) }}"
        changing: >-
          {{ ansible_play_hosts | map('extract', hostvars) | selectattr('hashrig_differences')
             | map(attribute='inventory_hostname') | list }}
      changed_when: false
      when: not ansible_check_mode

- name: Change the canaries, and then the others in batches
  hosts: "{{ groups.hashrig_queue | default('all:!all') }}"
  gather_facts: false
  become: "{{ hashrig_become | default(true) }}"
  serial: "{{ [1] * ([groups.hashrig_first | default([]) | length, 1] | max) + [hashrig_batch | default('25%')] }}"
  any_errors_fatal: true
  tasks:
    - name: Change the rig, or roll it back
      ansible.builtin.import_role:
        name: hashrig
        tasks_from: apply

- name: Report the rigs that were left out
  hosts: "{{ hashrig_hosts | default('rigs') }}"
  gather_facts: false
  tasks:
    - name: Name an unreachable rig
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }} was unreachable, and is as it was. Run the playbook again when it is back."
      when: hashrig_unreachable
