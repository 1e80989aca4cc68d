"""Plots, drawn trees and tables. Uses `runs` and what lies below it, and never Streamlit."""
