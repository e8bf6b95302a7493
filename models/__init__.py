"""The mathematics and the file formats. Nothing here knows about pages or plots."""
