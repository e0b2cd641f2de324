# Changes nothing on any rig. A task that carries secrets is silent, so the one after it reports its failure.

- name: Find the archive or wheel
  ansible.builtin.command:
    argv: ["{{ hashrig_control_python }}", "{{ role_path }}/files/find_build.py"]
    stdin: "{{ {'archive': hashrig_archive, 'wheel': hashrig_wheel, 'url': hashrig_git_url, 'ref': hashrig_git_ref | string} | to_json }}"
    chdir: "{{ lookup('ansible.builtin.env', 'PWD') or playbook_dir }}"
  register: hashrig_build
  run_once: true
  delegate_to: localhost
  become: false
  check_mode: false
  changed_when: false
  failed_when: false
  no_log: true

- name: Stop without one
  ansible.builtin.fail:
    msg: "{{ hashrig_build.stderr | default('', true) or hashrig_build.msg }}"
  run_once: true
  when: hashrig_build.rc | default(1) != 0

- name: Gather the rig's config and secrets
  ansible.builtin.command:
    argv: ["{{ hashrig_control_python }}", "{{ role_path }}/files/bundle.py"]
    stdin: "{{ request | to_json }}"
    chdir: "{{ lookup('ansible.builtin.env', 'PWD') or playbook_dir }}"
  vars:
    request:
      build: "{{ hashrig_build.stdout | from_json }}"
      source:
        archive: "{{ hashrig_archive }}"
        wheel: "{{ hashrig_wheel }}"
        url: "{{ hashrig_git_url }}"
        ref: "{{ hashrig_git_ref | string }}"
      config: "{{ hashrig_config }}"
      secrets: "{{ hashrig_secrets }}"
      root: "{{ hashrig_root }}"
      user: "{{ hashrig_user }}"
      group: "{{ hashrig_group }}"
      unit_file: "{{ hashrig_unit_file }}"
      pip_args: "{{ hashrig_pip_args }}"
  register: hashrig_bundle
  delegate_to: localhost
  become: false
  check_mode: false
  changed_when: false
  failed_when: false
  no_log: true

- name: Stop at a mistake in the config
  ansible.builtin.fail:
    msg: "No rig was changed. {{ hashrig_bundle.stderr | default('', true) or hashrig_bundle.msg }}"
  when: hashrig_bundle.rc | default(1) != 0

- name: Compare the rig
  ansible.builtin.command:
    argv: ["{{ hashrig_python }}", -Ic, "{{ lookup('ansible.builtin.file', 'release.py') }}", compare]
    expand_argument_vars: false
    stdin: "{{ hashrig_bundle.stdout | string }}"
  register: hashrig_found
  ignore_unreachable: true
  any_errors_fatal: false
  check_mode: false
  changed_when: false
  failed_when: false
  no_log: true

- name: Stop at a rig that cannot be compared
  ansible.builtin.fail:
    msg: "No rig was changed. {{ hashrig_found.stderr | default('', true) or hashrig_found.msg }}"
  when: hashrig_found is reachable and hashrig_found.rc | default(1) != 0

- name: Note what differs
  ansible.builtin.set_fact:
    hashrig_unreachable: "{{ hashrig_found is unreachable }}"
    hashrig_differences: "{{ (hashrig_found.stdout | from_json).differences if hashrig_found is reachable else [] }}"

- name: Show the diff, with secrets hidden
  ansible.builtin.blockinfile:
    path: "{{ hashrig_root }}/current/summary.yaml"
    block: "{{ (hashrig_bundle.stdout | from_json).summary }}"
    marker: "# {mark}"
    create: true
    mode: "0640"
  check_mode: true
  diff: true
  when: hashrig_differences | length > 0

- name: List what differs
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} differs in: {{ hashrig_differences | join(', ') }}"
  changed_when: true
  when: hashrig_differences | length > 0
