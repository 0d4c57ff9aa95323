def rows(known):
    return []
