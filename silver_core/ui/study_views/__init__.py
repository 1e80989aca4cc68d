"""The Studies page's views."""
