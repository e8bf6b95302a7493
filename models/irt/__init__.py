"""Item response models. Unlike the DiBello links, they have no factor of 1.7."""
