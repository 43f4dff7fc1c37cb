//! The optional features of a device, and opening it with all of them that a program may need.

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::{khr, vk};
use enumset::EnumSet;
use itertools::Itertools;
use spirv_bmc_modules::{Need, VulkanNeeds};

use super::choice::{PhysicalDevice, Vulkan};

/// What a device offers beyond its setting.
#[derive(Clone, Copy)]
pub struct Offers {
    pub needs: EnumSet<Need>,
    pub ballot_stages: vk::ShaderStageFlags,
}

impl Vulkan {
    /// Opens a device with one queue, with what the setting needs, and with whatever else it has of what programs need.
    pub fn open(&self, device: &PhysicalDevice, family: u32, needs: &VulkanNeeds) -> VkResult<(ash::Device, Offers)> {
        // Features beyond the core ones can be asked about only from Vulkan 1.1 on.
        let can_ask = device.version >= vk::API_VERSION_1_1;
        let has = |need: Need| can_ask && need.extension().is_some_and(|name| device.has_extension(name));
        let mut small = vk::PhysicalDeviceShaderFloat16Int8Features::default();
        let mut terminate = vk::PhysicalDeviceShaderTerminateInvocationFeatures::default();
        let mut demote = vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures::default();
        let mut reconvergence =
            vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default().shader_maximal_reconvergence(true);
        let mut features = vk::PhysicalDeviceFeatures2::default();
        if has(Need::Int8) {
            features = features.push_next(&mut small);
        }
        if has(Need::Terminate) {
            features = features.push_next(&mut terminate);
        }
        if has(Need::Demote) {
            features = features.push_next(&mut demote);
        }
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        // SAFETY: each structure in a chain is one that the device knows.
        let core = unsafe {
            if can_ask {
                self.instance.get_physical_device_features2(device.handle, &mut features);
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
                self.instance.get_physical_device_properties2(device.handle, &mut properties);
            }
            self.instance.get_physical_device_features(device.handle)
        };
        let vk::PhysicalDeviceFeatures { shader_int16, shader_int64, fragment_stores_and_atomics, .. } = core;
        let enabled = vk::PhysicalDeviceFeatures {
            shader_int16,
            shader_int64,
            fragment_stores_and_atomics,
            ..Default::default()
        };
        features.features = enabled;
        if needs.maximal_reconvergence {
            features = features.push_next(&mut reconvergence);
        }

        let optional = EnumSet::<Need>::all().iter().filter(|&need| has(need)).filter_map(Need::extension);
        let wanted = optional.chain(needs.extensions.iter().copied()).collect_vec();
        // A device that is only a subset of Vulkan must be opened as one.
        let is_wanted =
            |name: &&CString| ***name == *khr::portability_subset::NAME || wanted.contains(&&*name.to_string_lossy());
        let extensions = device.extensions.iter().filter(is_wanted).map(|name| name.as_ptr()).collect_vec();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let info = if can_ask { info.push_next(&mut features) } else { info.enabled_features(&enabled) };
        // SAFETY: the device has these extensions and this family, and what the info points at outlives the call.
        let opened = unsafe { self.instance.create_device(device.handle, &info, None)? };

        let offered = [
            (Need::Int8, small.shader_int8),
            (Need::Int16, shader_int16),
            (Need::Int64, shader_int64),
            (Need::FragmentStores, fragment_stores_and_atomics & u32::from(device.can_draw)),
            (Need::Terminate, terminate.shader_terminate_invocation),
            (Need::Demote, demote.shader_demote_to_helper_invocation),
            (Need::Ballots, subgroups.supported_operations.contains(vk::SubgroupFeatureFlags::BALLOT).into()),
        ];
        let needs =
            offered.into_iter().filter(|&(_, is_offered)| is_offered == vk::TRUE).map(|(need, _)| need).collect();
        Ok((opened, Offers { needs, ballot_stages: subgroups.supported_stages }))
    }
}
