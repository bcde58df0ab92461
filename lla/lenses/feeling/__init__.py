"""`tone`: how do people feel?"""
