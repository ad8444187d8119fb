---
- name: Match nodes to inventory hosts
  berth.openshift.survey:
    purpose: "{{ preflight_purpose | default('preflight') }}"
  register: __preflight_survey

# A file that cannot be read becomes a finding.
- name: Fetch certificates from the first master
  ansible.builtin.slurp:
    src: "{{ item }}"
  loop: "{{ __preflight_survey.remote_files }}"
  delegate_to: "{{ __preflight_survey.first_master }}"
  register: __preflight_files
  failed_when: false
  ignore_unreachable: true
  no_log: true
