#version 330 core
// One rectangle, with no vertex buffer.

uniform vec4 area;  // left, top, width, height, in the canvas's units
uniform vec2 canvas_size;

out vec2 offset;  // from the rectangle's top left corner

void main() {
  offset = area.zw * vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = vec4(((area.xy + offset) / canvas_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
