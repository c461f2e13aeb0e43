#!/usr/bin/env bash
# Makes the pictures of this folder from the shipped configs.
# Usage: plots/gallery/remake.sh [PATH_OF_FLAVFIT]; with no path, flavfit is built first.
set -euo pipefail

gallery=$(cd "$(dirname "$0")" && pwd)
if (($#)); then
    program=("$(realpath "$1")")
else
    program=(cargo run --quiet --release --manifest-path "$gallery/../../Cargo.toml" --)
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

flavfit() { "${program[@]}" "$@" --quiet --formats png; }
keep() { cp "plots/$1.png" "$gallery/$2.png"; }

for config in belle_glw d_to_pipi d_to_pipi_future gamma_combination ckm \
    alpha_isospin ckm_new_physics vcb_bgl d_to_eta_events; do
    flavfit run "$config"
done
flavfit plot scans/belle_glw --scan phi3 --log --name log
flavfit plot scans/d_to_pipi scans/d_to_pipi_future --label 'Current data' --label 'Future data' --zoom
cat >lifetime.yaml <<'CONFIG'
# The values that the Particle Data Group averages (2026 database, S010T).
parameters: {tau: {range: [12, 13], unit: ns, label: '\tau_{K^+}'}}
measurements:
  Result 1: {values: {tau: 12.347 ± 0.030}}
  Result 2: {values: {tau: 12.451 ± 0.030}}
  Result 3: {values: {tau: 12.368 ± 0.041}}
  Result 4: {values: {tau: 12.380 ± 0.016}}
  Result 5: {values: {tau: 12.272 ± 0.036}}
  Result 6: {values: {tau: 12.443 ± 0.038}}
CONFIG
flavfit band vcb_bgl 'h_A1(w)' --over w --range 1:1.5 --points 11 --label 'h_{A_1}(w)'
flavfit fit lifetime.yaml --scale-factor pdg
flavfit project belle_glw r_B --asimov-at r_B=0.1,phi3=66,delta_B=128 --factors 5,10,20,50,100,200
flavfit plot scans/belle_glw --scan phi3 --name journal --font serif --ordinate delta_chi2 --colour firebrick \
    --x-range 0:40 --y-range 0:10 --stamp false --text '0.35,0.9,Belle + Belle II'

keep log/phi3 phi3_toys
keep belle_glw/r_B r_B
keep comparison/r_pm_overlay r_f
keep comparison/delta_pm_overlay delta_f
keep belle_glw/phi3_r_B plane
keep alpha_isospin/isospin alpha
keep ckm_new_physics/B_d new_physics
keep vcb_bgl/belle_spectra_w spectrum
keep vcb_bgl/belle_spectra_cos_v spectrum_cos_v
keep vcb_bgl/belle_spectra_chi spectrum_chi
keep vcb_bgl/band_h_A1_w band
keep lifetime/fit_forest_tau forest
keep belle_glw/project_r_B projection
keep d_to_eta_events/simulated_M_sig events
keep journal/phi3 restyled
keep gamma_combination/experiments gamma_by_experiment
keep ckm/pulls pulls
keep ckm/triangle unitarity_triangle

# flavfit compresses for speed. The same pixels take far less room once ImageMagick has packed them.
if command -v mogrify >/dev/null; then
    mogrify -strip -alpha off -quality 91 "$gallery"/*.png
fi
