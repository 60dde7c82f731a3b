# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""One step of attention over the edges of a random graph, checked against NumPy."""

import numpy as np

import sporos

random = np.random.default_rng(0)
nodes, edges = 100, 1000
features = random.normal(size=(nodes, 8))
sender, receiver = random.integers(nodes, size=(2, edges))

messages = sporos.gather(features, sender)
scores = (messages * sporos.gather(features, receiver)).sum(axis=1)
weights = sporos.softmax(scores, groups=receiver, group_count=nodes)
result = np.zeros_like(features)
sporos.scatter_add(result, receiver, weights[:, None] * messages, reproducible=True)

terms = (receiver == np.arange(nodes)[:, None]) * np.exp(scores)
np.testing.assert_allclose(result, terms @ messages / terms.sum(axis=1, keepdims=True))
print(f"Sporos {sporos.__version__} on {sporos.backend}: node 0 gets {result[0].round(3)}")
