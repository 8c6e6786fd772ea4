// A form for the launch and the arguments, built from the kernel's signature, with guessed values
// marked.
#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "ui/panels/panels.hpp"

namespace wg {
namespace {

class LaunchForm {
 public:
  LaunchForm(Ui& ui, Rect& list, const PreparedLaunch* prepared)
      : ui_(ui), list_(list), prepared_(prepared) {}

  // Clearing a field reverts it to the inferred value.
  void draw_row(const std::string& key, const std::string& label, const std::string& type,
                const std::string& value,
                const std::function<void(Experiment&, const std::string&)>& apply_value) {
    Rect area = list_.cut_top(25, 3);
    const bool guessed =
        prepared_ != nullptr && (prepared_->sources.guessed.contains(key) ||
                                 (key == "kernel" && prepared_->get_kernel().name_guessed));
    const bool from_host = prepared_ != nullptr && prepared_->sources.from_host.contains(key);
    Rect name = area.cut_left(area.w * 0.36F, 4);
    if (!type.empty())
      ui_.show_tooltip(name, type + " " + label,
                       type.ends_with('*')
                           ? "Sizes and options, as in [4096]:iota or [768][1025]:pitched."
                           : "A number, or an expression such as pitch(in)/4.");
    name.cut_left(ui_.canvas.draw_label(
                      name, label, {ui_.theme.text, 13, type.empty() ? Font::plain : Font::mono}),
                  6);
    ui_.canvas.draw_label(name, type, {ui_.theme.faint, 12});
    ui_.canvas.draw_label(area.cut_right(56, 4),
                          guessed     ? "guessed"
                          : from_host ? "host code"
                                      : "",
                          {guessed ? ui_.theme.warn : ui_.theme.dim, 12});
    if (const auto input = ui_.draw_text_field("launch " + key, area, value, {.dim = guessed})) {
      ui_.session.run_showing_errors([&] {
        ui_.experiment.edit_experiment(
            [&](Experiment& experiment) {
              apply_value(experiment, std::string(trim_whitespace(*input)));
            },
            "");
      });
    }
  }

 private:
  Ui& ui_;
  Rect& list_;
  const PreparedLaunch* prepared_;
};

void set_entry(Settings& settings, const std::string& name, const std::string& text) {
  settings[name] = text;
  if (text.empty()) settings.erase(name);
}

}  // namespace

void draw_launch_form(Ui& ui, Rect area) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  const std::shared_ptr<const PreparedLaunch> prepared =
      snapshot != nullptr ? snapshot->prepared : nullptr;
  // User input is displayed even if it was rejected; the other values come from the last prepared
  // launch.
  Experiment displayed = try_invoke([&] {
                           return ui.experiment.get_setup().make_experiment();
                         }).value_or(Experiment{});
  if (prepared) {
    const Experiment& resolved = prepared->experiment;
    displayed.grid = displayed.grid ? displayed.grid : resolved.grid;
    displayed.block = displayed.block ? displayed.block : resolved.block;
    displayed.shared_bytes =
        displayed.shared_bytes ? displayed.shared_bytes : resolved.shared_bytes;
    if (displayed.kernel.empty()) displayed.kernel = resolved.kernel;
    if (ui.experiment.analysis.get_current_snapshot() != nullptr) {
      displayed.arguments = resolved.arguments;
    } else {
      displayed.arguments.insert(resolved.arguments.begin(), resolved.arguments.end());
    }
  }
  ExperimentSession& experiment_session = ui.experiment;
  ui.draw_scroll_area("launch", area, [&](Rect& list) {
    LaunchForm form(ui, list, prepared.get());
    const auto select_kernel = [](Experiment& experiment, const std::string& name) {
      const bool is_same_kernel = get_declared_name(name) == get_declared_name(experiment.kernel);
      if (!is_same_kernel)
        experiment = {.source = experiment.source,
                      .defines = experiment.defines,
                      .headers = experiment.headers};
      experiment.kernel = name;
    };
    if (prepared && prepared->get_kernel().code.kernels.size() > 1) {
      ui.draw_dropdown(
          "kernels", list.cut_top(25, 3),
          std::format("{} in this text",
                      format_count(std::ssize(prepared->get_kernel().code.kernels), "kernel")),
          [&] {
            std::vector<MenuItem> items;
            for (const KernelName& kernel : prepared->get_kernel().code.kernels) {
              items.push_back(
                  {kernel.name,
                   [&experiment_session, select_kernel, name = kernel.name] {
                     experiment_session.edit_experiment(
                         [&](Experiment& experiment) { select_kernel(experiment, name); }, "");
                   },
                   kernel.name == get_declared_name(displayed.kernel)});
            }
            return items;
          });
    }
    form.draw_row("kernel", "Kernel", "", displayed.kernel, select_kernel);
    for (const auto& [key, label, size] : {std::tuple{"grid", "Grid", &Experiment::grid},
                                           std::tuple{"block", "Block", &Experiment::block}}) {
      form.draw_row(key, label, "", displayed.*size ? format_dim3(*(displayed.*size), " × ") : "",
                    [&](Experiment& experiment, const std::string& text) {
                      experiment.*size =
                          text.empty() ? std::nullopt : std::optional(parse_dim3(text, key));
                    });
    }
    form.draw_row("shared_bytes", "Shared bytes", "",
                  std::to_string(displayed.shared_bytes.value_or(0)),
                  [](Experiment& experiment, const std::string& text) {
                    experiment.shared_bytes = parse_integer(text);
                    if (!text.empty() && experiment.shared_bytes.value_or(-1) < 0)
                      throw_invalid_input("shared bytes must be a whole number, not '{}'", text);
                  });
    const auto draw_argument_row = [&](const std::string& name, const std::string& type) {
      form.draw_row(name, name, type, displayed.arguments[name],
                    [&](Experiment& experiment, const std::string& text) {
                      set_entry(experiment.arguments, name, text);
                    });
      displayed.arguments.erase(name);
    };
    if (prepared) {
      const Signature& signature = prepared->get_kernel().signature;
      for (const ArgumentSlot& slot : get_argument_slots(signature))
        draw_argument_row(slot.name, format_type(signature, slot.type));
      for (const Variable& variable : signature.variables) {
        if (!variable.internal && variable.space != Space::shared)
          draw_argument_row(variable.name,
                            variable.space == Space::constant ? "constant" : "device");
      }
    }
    while (!displayed.arguments.empty())
      draw_argument_row(std::string(displayed.arguments.begin()->first), "unknown");
    for (const auto& [name, value] : displayed.defines) {
      form.draw_row("define " + name, name, "macro", value,
                    [&](Experiment& experiment, const std::string& text) {
                      set_entry(experiment.defines, name, text);
                    });
    }
  });
}

}  // namespace wg
