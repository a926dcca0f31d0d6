from hashlib import sha256


def digest_of(secret: str) -> str:
    """What is stored of a random secret. With 256 bits to guess, a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()
