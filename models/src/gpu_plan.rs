//! Fits the built-in models to a GPU's memory, before any of them is downloaded.
//!
//! The sizes are calculated from the catalogue. A model that it lacks is taken to fit, and fails when it loads if it
//! does not.

use precedent_settings::{MemorySize, Settings};

use crate::catalogue::{ModelSpec, Profile, find_profile, gpu_default_profiles};
use crate::device::{DeviceKind, GpuMemory};
use crate::error::Error;

/// The room for one model's forward pass.
const PASS_BYTES: usize = 2_000_000_000;
/// The share of the spare memory, in percent, that goes to the KV caches. The rest is left to the driver.
const KV_CACHE_PERCENT: usize = 80;

/// A service that runs a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelRole {
    Embedding,
    Generation,
    Refinement,
}

impl ModelRole {
    /// The roles of a process that runs every service.
    pub const ALL: [Self; 3] = [Self::Embedding, Self::Generation, Self::Refinement];
}

/// What one process does with its GPU.
pub(crate) struct GpuPlan {
    pub(crate) profile: &'static Profile,
    /// The size of the KV cache of a role whose `kv_cache` is not set.
    pub(crate) default_kv_cache_bytes: usize,
    /// The reason why the models cannot be loaded, if they are sure not to fit.
    pub(crate) shortfall: Option<Error>,
}

/// The memory that some roles' built-in models need.
#[derive(Default)]
struct Demand {
    /// The weights and the KV caches, which are allocated when the models load.
    resident_bytes: usize,
    model_count: usize,
    /// The number of models whose KV cache no setting sizes.
    default_cache_count: usize,
    has_model_of_unknown_size: bool,
}

impl GpuPlan {
    pub(crate) fn new(settings: &Settings, roles: &[ModelRole], memory: GpuMemory) -> Result<Self, Error> {
        let profile = match &settings.profile {
            Some(name) => find_profile(name)?,
            None => default_profile(settings, roles, memory.total_bytes)?,
        };
        // The other roles may be processes that will start on the same card, so room is left for all three.
        let kv_cache_growth = Demand::of(profile, settings, &ModelRole::ALL).kv_cache_growth(memory.free_bytes);
        let needed_bytes = Demand::of(profile, settings, roles).resident_bytes;
        Ok(Self {
            profile,
            default_kv_cache_bytes: DeviceKind::Gpu.default_kv_cache_bytes() + kv_cache_growth,
            shortfall: (needed_bytes > memory.free_bytes).then(|| shortfall(needed_bytes, memory)),
        })
    }
}

/// Chooses the best profile that the card holds. Its whole memory counts, so that every start makes the same choice.
fn default_profile(settings: &Settings, roles: &[ModelRole], total_bytes: usize) -> Result<&'static Profile, Error> {
    let fits = |profile: &&Profile| Demand::of(profile, settings, roles).peak_bytes() <= total_bytes;
    gpu_default_profiles()?.into_iter().find(fits).map_or_else(|| find_profile("cpu"), Ok)
}

fn shortfall(needed_bytes: usize, memory: GpuMemory) -> Error {
    let gigabytes = |bytes: usize| bytes as f64 / 1e9;
    Error::Settings(format!(
        "the models' weights and `kv_cache` need {:.1} GB of GPU memory, and {:.1} of the card's {:.1} GB are free; \
         choose a smaller `profile`, such as gpu-small, lower `kv_cache`, or stop what else uses the card",
        gigabytes(needed_bytes),
        gigabytes(memory.free_bytes),
        gigabytes(memory.total_bytes),
    ))
}

impl Demand {
    /// Adds up the roles' models. A role whose settings name no usable model reports that when it is built.
    fn of(profile: &Profile, settings: &Settings, roles: &[ModelRole]) -> Self {
        let mut demand = Self::default();
        let mut counted = Vec::new();
        for role in roles {
            let (spec, kv_cache) = match role {
                ModelRole::Embedding => (profile.embedder_spec(settings), None),
                ModelRole::Generation => (profile.generator_spec(settings), settings.generation.kv_cache),
                ModelRole::Refinement => (profile.refiner_spec(settings), settings.refinement.decoder.kv_cache),
            };
            let Ok(spec @ ModelSpec::BuiltIn { .. }) = spec else { continue };
            if counted.contains(&spec) {
                continue;
            }
            demand.add_weights(&spec);
            if *role != ModelRole::Embedding {
                demand.add_kv_cache(kv_cache);
            }
            counted.push(spec);
        }
        demand
    }

    fn add_weights(&mut self, spec: &ModelSpec) {
        self.model_count += 1;
        match spec.gpu_weight_bytes() {
            Some(bytes) => self.resident_bytes += bytes,
            None => self.has_model_of_unknown_size = true,
        }
    }

    fn add_kv_cache(&mut self, setting: Option<MemorySize>) {
        self.resident_bytes += setting.map_or(DeviceKind::Gpu.default_kv_cache_bytes(), MemorySize::bytes);
        self.default_cache_count += usize::from(setting.is_none());
    }

    fn peak_bytes(&self) -> usize {
        self.resident_bytes + self.model_count * PASS_BYTES
    }

    /// Returns the bytes by which each KV cache that no setting sizes can grow.
    fn kv_cache_growth(&self, free_bytes: usize) -> usize {
        if self.has_model_of_unknown_size {
            return 0;
        }
        let spare_bytes = free_bytes.saturating_sub(self.peak_bytes()) / 100 * KV_CACHE_PERCENT;
        spare_bytes.checked_div(self.default_cache_count).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use precedent_settings::Sources;

    use super::*;

    const GIB: usize = 1 << 30;
    const GPU_PROFILE: (&str, &str) = ("profile", "gpu");

    fn plan(flags: &[(&'static str, &str)], roles: &[ModelRole], free_gib: usize, total_gib: usize) -> GpuPlan {
        let flags = flags.iter().map(|&(key, value)| (key, value.to_owned())).collect();
        let settings = Sources { flags, ..Sources::default() }.load().unwrap();
        let memory = GpuMemory { free_bytes: free_gib * GIB, total_bytes: total_gib * GIB };
        GpuPlan::new(&settings, roles, memory).unwrap()
    }

    #[test]
    fn a_card_gets_the_best_profile_that_it_holds() {
        for (gib, profile) in [(80, "gpu"), (40, "gpu"), (24, "gpu-small"), (12, "cpu")] {
            let plan = plan(&[], &ModelRole::ALL, gib, gib);
            assert_eq!(plan.profile.name, profile, "{gib} GiB");
            assert_eq!(plan.shortfall, None, "{gib} GiB");
        }
    }

    #[test]
    fn a_card_for_one_role_need_hold_only_its_model() {
        let plan = plan(&[], &[ModelRole::Generation], 22, 22);
        assert_eq!(plan.profile.name, "gpu");
        assert_eq!(plan.shortfall, None);
        assert_eq!(plan.default_kv_cache_bytes, 4 * GIB);
    }

    #[test]
    fn a_named_profile_that_cannot_fit_is_refused_with_the_figures() {
        let message = plan(&[GPU_PROFILE], &ModelRole::ALL, 23, 24).shortfall.unwrap().to_string();
        assert!(message.contains("need 32.6 GB of GPU memory, and 24.7 of the card's 25.8 GB are free"), "{message}");
    }

    #[test]
    fn a_busy_card_is_refused_rather_than_given_another_model() {
        let plan = plan(&[], &ModelRole::ALL, 20, 80);
        assert_eq!(plan.profile.name, "gpu");
        assert!(plan.shortfall.is_some());
    }

    #[test]
    fn a_model_on_a_server_takes_no_memory() {
        let flags = [GPU_PROFILE, ("generation.url", "http://a/v1"), ("generation.model", "m")];
        assert_eq!(plan(&flags, &ModelRole::ALL, 1, 24).shortfall, None);
    }

    #[test]
    fn a_large_card_gives_its_spare_memory_to_the_caches_unless_a_size_is_unknown() {
        assert_eq!(plan(&[], &ModelRole::ALL, 79, 80).default_kv_cache_bytes / GIB, 21);
        assert_eq!(plan(&[("refinement.model", "/own")], &ModelRole::ALL, 79, 80).default_kv_cache_bytes, 4 * GIB);
    }

    #[test]
    fn a_role_that_starts_first_leaves_room_for_the_others() {
        for gib in 40..=140 {
            let first = plan(&[GPU_PROFILE], &[ModelRole::Generation], gib, gib);
            let taken_bytes = 16_000_000_000 + PASS_BYTES + first.default_kv_cache_bytes;
            let others = [ModelRole::Embedding, ModelRole::Refinement];
            let later = plan(&[GPU_PROFILE], &others, gib - taken_bytes.div_ceil(GIB), gib);
            assert_eq!(later.shortfall, None, "{gib} GiB");
        }
    }
}
