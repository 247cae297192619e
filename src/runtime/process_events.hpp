// What the engines do when the process forks or exits.
#pragma once

namespace ndgpu {

class Engine;

void register_engine(Engine& engine);
void unregister_engine(Engine& engine);

}  // namespace ndgpu
