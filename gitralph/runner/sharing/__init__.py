"""What crosses to other machines and programs: fetches, consent, pushes and event commands."""
