"""What people touch: pages and commands. No formula lives here."""
