"""What a page is made of: actions that change state, and regions drawn from it."""
