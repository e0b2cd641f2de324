"""The process that builds one light cache."""

from hashrig.algorithm.host import load_cache, stored_cache
from hashrig.mining.link import Link, leave
from hashrig.mining.messages import Answer, NeedCache


def main() -> None:
    link = Link.to_supervisor()
    need = link.receive()
    assert isinstance(need, NeedCache)
    dataset = need.algorithm.load().dataset
    assert dataset
    cache = load_cache(dataset, need.epoch)
    link.send(Answer(None if stored_cache(dataset, need.epoch) else cache.data))
    leave()


if __name__ == "__main__":
    main()
