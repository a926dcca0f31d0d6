"""Backups, in one format for both databases.

schema      which migrations a database or a backup has, and the tables that they make
tables      rows and id counters, out of a database and into one
archive     the file
writing     taking a backup
restoring   putting one back, in one transaction
"""
