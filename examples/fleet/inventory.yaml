# For Ansible; see docs/deploy.md. Each host gets the file of its name in rigs/.
rigs:
  hosts:
    garage-1: {ansible_host: garage-1.farm.example}
    garage-2: {ansible_host: garage-2.farm.example}
    shed-1: {ansible_host: shed-1.farm.example}
canaries:
  hosts:
    garage-1:
