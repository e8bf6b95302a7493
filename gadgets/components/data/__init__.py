"""The one way that a page takes data: upload, a preview of what was understood, and corrections."""
