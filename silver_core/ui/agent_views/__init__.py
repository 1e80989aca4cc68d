"""The Agents page's views."""
