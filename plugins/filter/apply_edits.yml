---
DOCUMENTATION:
  name: apply_edits
  short_description: Apply edits to an object
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Applies C(put), C(update), C(append) and C(remove) edits, as a shard's C(edits) has them.
    - It fails if an edit cannot apply. An edit whose result is already there changes nothing.
  positional: edits
  options:
    _input:
      description: A Kubernetes object or any dictionary; or a list of objects, for edits with a C(target).
      type: raw
      required: true
    edits:
      description: The edits.
      type: raw
      required: true

EXAMPLES: |
  - name: Set a variable, whether or not it is there
    ansible.builtin.assert:
      that: (container | berth.openshift.apply_edits(edits)).env == [dict(name='LEVEL', value='4')]
    vars:
      container: {env: [{name: LEVEL, value: "2"}]}
      edits:
        - {action: update, key: env, value: {name: LEVEL, value: "4"}}

RETURN:
  _value:
    description: The edited copy.
    type: raw
