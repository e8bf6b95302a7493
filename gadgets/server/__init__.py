"""The Dash application and the web server around it."""
