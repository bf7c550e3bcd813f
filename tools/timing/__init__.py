"""The measurements that `speed.py` takes."""
