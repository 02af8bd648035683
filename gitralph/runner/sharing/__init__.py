"""What crosses to other machines and programs: fetches, pushes and event commands."""
