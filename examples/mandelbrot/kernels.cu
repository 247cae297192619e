// The Mandelbrot set, pixel by pixel and by tiles that are cut only where they must be.
//
// A tile is followed as a disc around its centre that is sure to hold all of its pixels, rounding
// included. If the whole disc escapes in one step, or never does, the pixels are all alike.
constexpr int most_steps = 1024;
constexpr int first_side = 64;
constexpr int block = 256;

struct Tile {
  int x, y, steps;
};

struct Job {
  int* image;
  int size;
  // The tiles to be cut next, those to be cut after that, and those to be filled.
  Tile *open, *next, *done;
  // How many there are of the last two.
  int* counts;
};

__device__ float2 point(float x, float y, int size) {
  return {x * (3.0f / size) - 2.25f, y * (3.0f / size) - 1.5f};
}

__device__ float2 step(float2 z, float2 c) {
  return {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
}

__device__ void draw(int* image, int size, int x, int y) {
  const float2 c = point(x, y, size);
  int steps = 0;
  for (float2 z = c; steps < most_steps && z.x * z.x + z.y * z.y <= 4; z = step(z, c)) ++steps;
  image[(long long)y * size + x] = steps;
}

__global__ void flat(int* image, int size) {
  draw(image, size, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

// The steps of every pixel in the tile, or -1 if they may differ.
__device__ int steps_of(Tile tile, int side, int size) {
  const float2 c = point(tile.x + (side - 1) * 0.5f, tile.y + (side - 1) * 0.5f, size);
  const float spread = (side - 1) * 0.7072f * (3.0f / size) + 8e-6f;
  float2 z = c;
  float radius = spread;
  for (int steps = 0; steps < most_steps; ++steps, z = step(z, c)) {
    const float distance = sqrtf(z.x * z.x + z.y * z.y);
    if (distance + radius > 1.9999f) return distance - radius > 2.0001f ? steps : -1;
    radius = (2 * distance + radius) * radius * 1.00001f + spread;
  }
  return most_steps;
}

__global__ void fill(Job job, int count, int side) {
  const long long id = (long long)blockIdx.x * block + threadIdx.x;
  if (id / (side * side) >= count) return;
  const Tile tile = job.done[id / (side * side)];
  job.image[(tile.y + id / side % side) * job.size + tile.x + id % side] = tile.steps;
}

__global__ void finish(Job job, int count) {
  const int id = blockIdx.x * block + threadIdx.x;
  if (id / 16 >= count) return;
  draw(job.image, job.size, job.next[id / 16].x + id % 4, job.next[id / 16].y + id / 4 % 4);
}

__global__ void advance(Job job, int side);

// Sorts `count` tiles: sixteen from each open one, or at first the whole image's.
__global__ void survey(Job job, int count, int side) {
  const int id = blockIdx.x * block + threadIdx.x;
  if (id == 0) advance<<<1, 1, 0, cudaStreamTailLaunch>>>(job, side);
  if (id >= count) return;
  const int across = job.size / side;
  Tile tile = side == first_side ? Tile{id % across * side, id / across * side}
                                 : Tile{job.open[id / 16].x + id % 4 * side,
                                        job.open[id / 16].y + id / 4 % 4 * side};
  tile.steps = steps_of(tile, side, job.size);
  (tile.steps < 0 ? job.next : job.done)[atomicAdd(&job.counts[tile.steps < 0 ? 0 : 1], 1)] = tile;
}

// It runs once a survey has ended, and sizes the next launches by what that found.
__global__ void advance(Job job, int side) {
  const int open = atomicExch(&job.counts[0], 0);
  const int done = atomicExch(&job.counts[1], 0);
  fill<<<(long long)done * side * side / block + 1, block, 0, cudaStreamFireAndForget>>>(job, done,
                                                                                         side);
  if (side == 4) {
    finish<<<open * 16 / block + 1, block, 0, cudaStreamFireAndForget>>>(job, open);
  } else {
    const Job turned{job.image, job.size, job.next, job.open, job.done, job.counts};
    survey<<<open * 16 / block + 1, block, 0, cudaStreamTailLaunch>>>(turned, open * 16, side / 4);
  }
}

__global__ void adaptive(int* image, int size, Tile* lists, int* counts) {
  const int room = size / 4 * (size / 4);
  const int count = size / first_side * (size / first_side);
  const Job job{image, size, lists, lists + room, lists + 2 * room, counts};
  survey<<<count / block + 1, block, 0, cudaStreamFireAndForget>>>(job, count, first_side);
}
