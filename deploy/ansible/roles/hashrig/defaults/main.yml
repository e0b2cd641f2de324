# What to install: the Linux archive on the control machine, which brings its own Python.
hashrig_archive: ""
# In its place, for rigs with Python 3.11: a wheel, or else a git URL and a tag, branch or full commit hash.
hashrig_wheel: ""
hashrig_git_url: ""
hashrig_git_ref: ""
# Further arguments of `pip install` on the rig: constraints, a mirror, plugins.
hashrig_pip_args: []

hashrig_fleet: "{{ inventory_dir }}"
hashrig_config: "{{ hashrig_fleet }}/rigs/{{ inventory_hostname }}.yaml"
# Values for ${NAME}. A name that is not here is taken from the control machine's environment.
hashrig_secrets: {}

# The proof of mining: this many accepted shares, within this many seconds of the restart or reload.
hashrig_shares: 3
hashrig_timeout: 600
hashrig_rollback_timeout: "{{ hashrig_timeout }}"
hashrig_poll: 5
# Whether a new or changed pool must pass `hashrig pool test` before the running miner is touched.
hashrig_test_pools: true
# Whether a change to the config alone is reloaded. Otherwise every change restarts the miner.
hashrig_reload: true

hashrig_root: /opt/hashrig
hashrig_python: python3
hashrig_control_python: "{{ ansible_playbook_python }}"
hashrig_user: hashrig
hashrig_group: "{{ hashrig_user }}"
hashrig_create_user: true

# With another service manager, have it run ROOT/current/run, give its commands here, and set no unit file.
hashrig_unit_file: /etc/systemd/system/hashrig.service
hashrig_restart_command: systemctl daemon-reload && systemctl enable hashrig && systemctl restart hashrig
hashrig_stop_command: systemctl disable --now hashrig
hashrig_log_command: journalctl --unit hashrig --lines 10 --output cat
