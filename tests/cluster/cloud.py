"""The cloud of `simulated`. Only the autoscaler's process imports it."""

from ray.autoscaler._private.fake_multi_node.node_provider import FakeMultiNodeProvider


class Cloud(FakeMultiNodeProvider):
    def create_node_with_resources_and_labels(self, node_config, tags, count, resources, labels):
        if node_config["sold_out"]:
            raise RuntimeError("InsufficientInstanceCapacity")
        resources = resources | {"object_store_memory": 200_000_000}
        super().create_node_with_resources_and_labels(node_config, tags, count, resources, labels)
