"""`support`: do people agree?"""
