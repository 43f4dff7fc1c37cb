//! Finds a device that has what the programs need.

use std::error::Error;
use std::ffi::{CStr, CString};

use ash::prelude::VkResult;
use ash::{khr, vk};
use itertools::Itertools;
use spirv_bmc_modules::VulkanNeeds;

pub type OpenError = Box<dyn Error + Send + Sync>;

pub struct Vulkan {
    pub instance: ash::Instance,
    version: u32,
    _loader: ash::Entry,
}

pub struct PhysicalDevice {
    pub handle: vk::PhysicalDevice,
    /// With the driver's version.
    pub name: String,
    pub compute_family: Option<u32>,
    /// Whether that family can draw too.
    pub can_draw: bool,
    pub version: u32,
    pub extensions: Vec<CString>,
}

fn names(extensions: &[vk::ExtensionProperties]) -> Vec<CString> {
    extensions.iter().filter_map(|extension| extension.extension_name_as_c_str().ok()).map(CStr::to_owned).collect()
}

impl Vulkan {
    pub fn load() -> Result<Vulkan, OpenError> {
        // SAFETY: each call follows the Vulkan specification, and what a create info points at outlives the call.
        unsafe {
            let loader = ash::Entry::load()?;
            let version = loader.try_enumerate_instance_version()?.unwrap_or(vk::API_VERSION_1_0);
            // The loader hides a portability driver, such as MoltenVK, from an instance that does not ask for them.
            let wanted = [khr::portability_enumeration::NAME, khr::get_physical_device_properties2::NAME];
            let offered = names(&loader.enumerate_instance_extension_properties(None)?);
            let is_offered = |name: &CStr| offered.iter().any(|own| **own == *name);
            let enabled = wanted.into_iter().filter(|name| is_offered(name)).map(CStr::as_ptr).collect_vec();
            let application = vk::ApplicationInfo::default().api_version(version);
            let mut info =
                vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&enabled);
            if is_offered(khr::portability_enumeration::NAME) {
                info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
            }
            Ok(Vulkan { instance: loader.create_instance(&info, None)?, version, _loader: loader })
        }
    }

    /// The first device whose name holds `wanted`, in any letter case, and that meets the needs.
    pub fn choose(&self, wanted: &str, needs: &VulkanNeeds) -> Result<PhysicalDevice, OpenError> {
        // SAFETY: the instance is live.
        let handles = unsafe { self.instance.enumerate_physical_devices()? };
        let mut refused = Vec::new();
        for handle in handles {
            let device = self.describe(handle)?;
            match device.shortfall(wanted, needs) {
                Some(why) => refused.push(format!("{} {why}", device.name)),
                None => return Ok(device),
            }
        }
        Err(format!("no device fits among [{}]", refused.join("; ")).into())
    }

    fn describe(&self, handle: vk::PhysicalDevice) -> VkResult<PhysicalDevice> {
        // SAFETY: the handle is this instance's, and the driver's properties are asked for only where they exist.
        unsafe {
            let properties = self.instance.get_physical_device_properties(handle);
            let version = properties.api_version.min(self.version);
            let mut driver = vk::PhysicalDeviceDriverProperties::default();
            if version >= vk::API_VERSION_1_2 {
                let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
                self.instance.get_physical_device_properties2(handle, &mut chain);
            }
            let name_parts = [properties.device_name_as_c_str(), driver.driver_info_as_c_str()];
            let families = self.instance.get_physical_device_queue_family_properties(handle);
            let family_with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
            let drawing_family = family_with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
            let compute_family = drawing_family.or(family_with(vk::QueueFlags::COMPUTE));
            Ok(PhysicalDevice {
                handle,
                name: name_parts.map(|part| part.unwrap_or_default().to_string_lossy()).join(" ").trim().into(),
                compute_family: compute_family.map(|family| family as u32),
                can_draw: drawing_family.is_some(),
                version,
                extensions: names(&self.instance.enumerate_device_extension_properties(handle)?),
            })
        }
    }
}

impl PhysicalDevice {
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|own| own.to_bytes() == name.as_bytes())
    }

    /// Why it will not do, if it will not.
    fn shortfall(&self, wanted: &str, needs: &VulkanNeeds) -> Option<String> {
        if !self.name.to_lowercase().contains(&wanted.to_lowercase()) {
            Some("has another name".into())
        } else if self.version < vk::make_api_version(0, 1, needs.minor, 0) {
            Some(format!("lacks Vulkan 1.{}", needs.minor))
        } else if self.compute_family.is_none() {
            Some("has no compute queue".into())
        } else {
            needs.extensions.iter().find(|name| !self.has_extension(name)).map(|name| format!("lacks {name}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_must_have_the_name_version_and_extensions() {
        let device = PhysicalDevice {
            handle: vk::PhysicalDevice::null(),
            name: "Some GPU".into(),
            compute_family: Some(0),
            can_draw: true,
            version: vk::API_VERSION_1_1,
            extensions: Vec::new(),
        };
        let shortfall = |wanted, setting: &str| device.shortfall(wanted, &VulkanNeeds::of(setting.parse().unwrap()));
        assert_eq!(shortfall("gpu", "vulkan1.1 shader"), None);
        assert_eq!(shortfall("other", "vulkan1.1 shader").unwrap(), "has another name");
        assert_eq!(shortfall("", "vulkan1.3 shader").unwrap(), "lacks Vulkan 1.3");
        assert_eq!(
            shortfall("", "vulkan1.1 maximal-reconvergence").unwrap(),
            "lacks VK_KHR_shader_maximal_reconvergence"
        );
    }
}
