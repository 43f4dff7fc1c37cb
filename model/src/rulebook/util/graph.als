/** Properties of directed graphs whose nodes are all the members of a signature. */
module util/graph[node]
open util/relation

pred undirected[edges: node -> node] { symmetric[edges] }
pred noSelfLoops[edges: node -> node] { irreflexive[edges] }

pred rootedAt[edges: node -> node, root: node] { node - root in root.^edges }
pred stronglyConnected[edges: node -> node] { all start: node | rootedAt[edges, start] }
pred weaklyConnected[edges: node -> node] { stronglyConnected[edges + ~edges] }
pred ring[edges: node -> node] { function[edges, node] and stronglyConnected[edges] }

pred dag[edges: node -> node] { acyclic[edges, node] }
pred forest[edges: node -> node] { injective[edges, node] and dag[edges] }
pred tree[edges: node -> node] { forest[edges] and lone node - ran[edges] }
pred treeRootedAt[edges: node -> node, root: node] { rootedAt[edges, root] and tree[edges] }

fun roots[edges: node -> node]: set node { { n: node | no node & ^edges.n } }
fun leaves[edges: node -> node]: set node { roots[~edges] }
fun innerNodes[edges: node -> node]: set node { node - leaves[edges] }
