//! Choosing between the CPU and a GPU.

use candle_core::Device;
use precedent_platform::settings::Device as Wanted;

use crate::Error;

pub(crate) fn open(wanted: Wanted) -> Result<Device, Error> {
    let unusable = |cause: String| Error::Settings(format!("`models.device` is cuda, but {cause}"));
    match wanted {
        Wanted::Cpu => Ok(Device::Cpu),
        Wanted::Auto => Ok(Device::cuda_if_available(0).unwrap_or(Device::Cpu)),
        Wanted::Cuda if cfg!(feature = "cuda") => Device::new_cuda(0).map_err(|error| unusable(error.to_string())),
        Wanted::Cuda => Err(unusable("this program was built without `--features cuda`".to_owned())),
    }
}
