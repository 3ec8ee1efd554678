"""Work for python3: objects, dictionaries, sorting, JSON and regular expressions."""

import json
import random
import re


class Item:
    def __init__(self, key: int) -> None:
        self.key = key
        self.name = str(key)


random.seed(1)
for _ in range(2):
    items = {item.name: item for item in (Item(random.randrange(10**6)) for _ in range(120000))}
    total = sum(item.key for item in items.values())
    names = json.loads(json.dumps(sorted(items)[:30000]))
    print(total, len(re.findall(r"1\d+2", " ".join(names))))
