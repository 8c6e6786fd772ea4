#!/usr/bin/env bash
# Regenerates docs/gallery.md and its images from the catalogue, and the README's video.
set -euo pipefail
cd "$(dirname "$0")"
warpglass=${WARPGLASS:-../run}
temporary_directory=$(mktemp -d)
trap 'rm -r "$temporary_directory"' EXIT
mkdir -p images/gallery

# usage: write_section GROUP HEADING
write_section() {
  printf '\n## %s\n' "$2"
  "$warpglass" list | sed -n "/^$1s\$/,/^\$/s/^  //p" | while read -r id title; do
    "$warpglass" render --no-gpu "--$1" "$id" --size 1280x720 -o "$temporary_directory/$id.png" </dev/null
    # 256 colours make the files a third of the size.
    PATH=$PATH:../.env/bin ffmpeg -nostdin -v error -y -i "$temporary_directory/$id.png" \
      -vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none' "images/gallery/$id.png"
    printf '\n### %s\n\n`--%s %s`\n\n![%s](images/gallery/%s.png)\n' "${title%% (--set*}" "$1" "$id" "$id" "$id"
  done
}

{
  printf '# Gallery\n\nEvery layout and classic at its default shape, as `warpglass render` draws it with no GPU.\n'
  printf '`warpglass list` also has the mappings, elements and operations that combine with the layouts.\n'
  write_section layout Layouts
  write_section classic Classics
} >gallery.md
"$warpglass" render --no-gpu --lesson tour.lesson --size 1280x720 -o "$temporary_directory/tour.gif"
cp "$temporary_directory/tour.gif" images/
