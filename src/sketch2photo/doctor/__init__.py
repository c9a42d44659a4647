"""Does this machine run each method, and do the installed weights work?"""
