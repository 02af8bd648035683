# Kept as it is: ☕
tasks:
  - title: Create the user model
    completed: true  # since Monday
    parallel_group: 1
  # The second of the first group
  - title: >-
      Create the
      post model
    completed: false
    parallel_group: 1
  - title: Link them
    parallel_group: 2
    verify: pytest tests/test_links.py
    details: |
      One user has many posts.

name: Blog
