//! Runs a fragment shader once for each pixel of a framebuffer that has no attachments.

use ash::prelude::VkResult;
use ash::vk;
use spirv_bmc_modules::{PIXEL_ROWS, vertex_shader};

/// Lives as long as its process.
pub struct Canvas {
    pass: vk::RenderPass,
    vertex: vk::ShaderModule,
}

impl Canvas {
    pub fn new(device: &ash::Device) -> VkResult<Canvas> {
        let subpasses = [vk::SubpassDescription::default().pipeline_bind_point(vk::PipelineBindPoint::GRAPHICS)];
        // SAFETY: each call follows the Vulkan specification, and what a create info points at outlives the call.
        unsafe {
            Ok(Canvas {
                pass: device.create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpasses), None)?,
                vertex: device
                    .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&vertex_shader()), None)?,
            })
        }
    }

    pub fn pipeline(
        &self,
        device: &ash::Device,
        layout: vk::PipelineLayout,
        fragment: vk::PipelineShaderStageCreateInfo,
        columns: u32,
    ) -> VkResult<vk::Pipeline> {
        let stages = [fragment.stage(vk::ShaderStageFlags::VERTEX).module(self.vertex), fragment];
        let viewports = [vk::Viewport::default().width(columns as f32).height(PIXEL_ROWS as f32).max_depth(1.0)];
        let scissors = [area(columns)];
        let vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .layout(layout)
            .render_pass(self.pass);
        // SAFETY: as in `new`.
        let pipelines = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(pipelines.map_err(|(_, error)| error)?[0])
    }

    /// Records the drawing. The caller destroys the framebuffer once that has run.
    pub fn draw(&self, device: &ash::Device, commands: vk::CommandBuffer, columns: u32) -> VkResult<vk::Framebuffer> {
        let info =
            vk::FramebufferCreateInfo::default().render_pass(self.pass).width(columns).height(PIXEL_ROWS).layers(1);
        // SAFETY: as in `new`; and the command buffer is recording, with a pipeline of this pass bound.
        unsafe {
            let framebuffer = device.create_framebuffer(&info, None)?;
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(self.pass)
                .framebuffer(framebuffer)
                .render_area(area(columns));
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_render_pass(commands);
            Ok(framebuffer)
        }
    }
}

fn area(columns: u32) -> vk::Rect2D {
    vk::Extent2D { width: columns, height: PIXEL_ROWS }.into()
}
