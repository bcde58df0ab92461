"""`trends`: is it growing?"""
