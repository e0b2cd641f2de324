"""The process that builds one light cache."""

from hashrig.algorithm.host import load_cache, stored_cache
from hashrig.mining.link import Link, leave
from hashrig.mining.messages import BuildCache, CacheBuilt


def main() -> None:
    link = Link.to_supervisor()
    request = link.receive()
    assert isinstance(request, BuildCache)
    dataset, epoch = request.need.algorithm.load().dataset, request.need.epoch
    assert dataset
    cache = load_cache(dataset, epoch)
    stored = stored_cache(dataset, epoch) is not None
    link.send(CacheBuilt(cache.data if request.deliver or not stored else None, stored))
    leave()


if __name__ == "__main__":
    main()
