"""`compare`: who says it?"""
