"""The planner: plain data in, a plan out. Private to the collection, and free of Ansible imports."""
