struct Node { int key; Node* left; Node* right; };
__global__ void find(Node* root, const int* keys, int* found, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Node* at = root;
  while (at && at->key != keys[i]) at = keys[i] < at->key ? at->left : at->right;
  found[i] = at != nullptr;
}
