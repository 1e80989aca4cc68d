"""A study's results for people: sentences, tables, power, and the download for a paper."""
