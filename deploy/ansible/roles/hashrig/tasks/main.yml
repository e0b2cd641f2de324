- name: Compare the rig with the fleet folder
  ansible.builtin.import_tasks: plan.yml

- name: Stop if the rig is unreachable
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }} is unreachable"
  when: hashrig_unreachable

- name: Change the rig, or roll it back
  ansible.builtin.import_tasks: apply.yml
  when: hashrig_differences | length > 0
