#version 330 core
// Draws a grid of cells from one texel each, so the cost follows pixels and not elements.
// A texel's alpha holds flags; see CellGrid in app/draw/canvas/canvas.hpp.

uniform sampler2D cells;
uniform vec2 cell_size;
uniform vec2 clipped_offset;  // the part of the first cell that is outside `area`
uniform vec2 gap;             // between cells
uniform vec4 area;
uniform float scale;  // pixels per unit

in vec2 offset;
out vec4 color;

const int kVisible = 1;
const int kHatched = 2;
const int kStartsSector = 4;
const float kHatchStep = 7.0;

void main() {
  vec2 position = offset + clipped_offset;
  ivec2 index = min(ivec2(position / cell_size), textureSize(cells, 0) - 1);
  vec4 cell = texelFetch(cells, index, 0);
  int flags = int(cell.a * 255.0 + 0.5);

  vec2 offset_in_cell = position - vec2(index) * cell_size;
  vec2 leading_gap = gap * 0.5 + vec2((flags & kStartsSector) != 0 ? gap.x : 0.0, 0.0);
  vec2 margin = min(offset_in_cell - leading_gap, cell_size - gap * 0.5 - offset_in_cell);
  vec2 coverage = mix(vec2(1.0), clamp(margin * scale + 0.5, 0.0, 1.0), step(0.01, gap));
  float stripe_distance =
      abs(mod(area.x + offset.x + area.y + offset.y, kHatchStep) - kHatchStep * 0.5);
  float alpha = (flags & kHatched) != 0
                    ? clamp((0.75 - stripe_distance) * scale * 0.7 + 0.5, 0.0, 1.0)
                    : coverage.x * coverage.y;
  color = vec4(cell.rgb, (flags & kVisible) != 0 ? alpha : 0.0);
}
