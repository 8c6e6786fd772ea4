// Drives every multithreaded class with rapid random actions. sanitize.sh runs these under
// ThreadSanitizer.
#include <atomic>

#include "exporter/export.hpp"
#include "stress/fuzzer.hpp"
#include "support/gpu_support.hpp"
#include "ui/file_operations.hpp"
#include "ui/session.hpp"
#include "worker/compile_client.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;

TEST(Concurrency, OnlyAJobsNewestWorkDelivers) {
  Fuzzer random(2000);
  Job job([] {});
  i64 newest = -1;
  i64 delivered = -1;
  for (i64 iteration = 0; iteration < random.get_iteration_count(); ++iteration) {
    newest = iteration;
    job.start_work([&, iteration](const Deadline&, const Job::Deliver& deliver) {
      deliver([&, iteration] { EXPECT_EQ(delivered = iteration, newest); });
    });
    if (random.get_random_index(2) == 0) std::this_thread::yield();
    if (random.get_random_index(4) == 0 && iteration + 1 < random.get_iteration_count()) {
      job.cancel_work();
      newest = -1;
    }
    if (random.get_random_index(2) == 0) job.collect_results();
  }
  EXPECT_TRUE(wait_until([&] {
    job.collect_results();
    return !job.is_busy();
  }));
  EXPECT_EQ(delivered, random.get_iteration_count() - 1);
}

// Between them these read index arrays and pointer tables, print, fault, and update one address.
std::vector<Experiment> make_launches() {
  const auto make_experiment = [](const char* body) {
    return Experiment{.source = std::format("__global__ void k(int* a, int* b) {{\n"
                                            "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                            "  {}\n}}\n",
                                            body),
                      .grid = Dim3{2048},
                      .block = Dim3{64},
                      .arguments = {{"a", "[131072]:shuffled"}, {"b", "[131072]"}}};
  };
  return {make_catalogue_experiment({{"layout", "row-pointers"}, {"shape", "500x300"}}),
          make_catalogue_experiment({{"mapping", "down-column"}, {"shape", "512x512"}}),
          make_experiment("b[a[i]] = i;"),
          make_experiment("atomicAdd(&b[a[i] % 7], 1);"),
          make_experiment(R"(if (a[i] % 9000 == 0) printf("%d\n", i);)"),
          make_experiment("b[2 * a[i]] = 0;"),
          make_experiment("if (a[i] == 77) __trap();"),
          make_experiment(
              "__shared__ int s[64]; s[threadIdx.x] = a[i]; __syncthreads(); b[s[0]] = 1;")};
}

TEST(Concurrency, ManyThreadsCountWhatOneDoes) {
  for (const Experiment& experiment : make_launches()) {
    SCOPED_TRACE(experiment.source);
    const auto prepared = prepare_launch(experiment);
    std::atomic<double> share = 0;
    const auto many =
        count_launch(prepared->plan, {.threads = 6, .progress = [&](double now) { share = now; }});
    const auto one = count_launch(prepared->plan, {.threads = 1});
    ASSERT_TRUE(one && many);
    ASSERT_EQ(many->complete, one->complete);
    ASSERT_EQ(many->faults.size(), one->faults.size());
    for (std::size_t index = 0; index < one->faults.size(); ++index)
      EXPECT_EQ(many->faults[index].block, one->faults[index].block);
    if (!one->complete) continue;
    EXPECT_TRUE(many->sites == one->sites);
    EXPECT_TRUE(many->traffic == one->traffic);
    EXPECT_EQ(many->printf_output, one->printf_output);

    std::stop_source stop;
    const auto stopped =
        count_launch(prepared->plan, {{stop.get_token()}, 6, [&](double) { stop.request_stop(); }});
    EXPECT_TRUE(!stopped || stopped->sites == one->sites);
  }
}

// Performs random user actions without waiting for their results.
class RandomUser {
 public:
  RandomUser(Session& session, Fuzzer& random) : session_(session), random_(random) {}

  void perform_action() {
    AnalysisSession& analysis = experiment_session_.analysis;
    const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
    switch (random_.get_random_index(26)) {
      case 0:
        experiment_session_.apply_settings(
            {{"layout", pick_one({"flat", "pitched", "row-pointers"})}});
        break;
      case 1:
        experiment_session_.apply_settings({{"mapping", pick_one({"along-row", "down-column"})}});
        break;
      case 2:
        experiment_session_.apply_settings({{"shape", pick_one({"9x5", "100x40", "700x600"})}},
                                           "drag");
        break;
      case 3:
        experiment_session_.set_setup(
            {.custom = launches_[random_.get_random_index(launches_.size())]});
        break;
      case 4:
        experiment_session_.edit_source(experiment_session_.get_source() + pick_one({" ", "}"}));
        break;
      case 5: experiment_session_.undo_change(); break;
      case 6: experiment_session_.redo_change(); break;
      case 7: analysis.step_warp(static_cast<i64>(random_.get_random_index(90)) - 30); break;
      case 8: analysis.step_request(1); break;
      case 9: analysis.stop_counting(); break;
      case 10:
        experiment_session_.pin_experiment();
        experiment_session_.get_pinned_analysis();
        break;
      case 11: experiment_session_.paused = random_.get_random_index(4) == 0; break;
      case 12:
        experiment_session_.cache =
            experiment_session_.cache == CacheMode::cold ? CacheMode::warm : CacheMode::cold;
        break;
      case 13:
        if (random_.get_random_index(4) == 0)
          experiment_session_.connect_device(
              {make_mock_worker_command(random_.get_random_index(3) * (1 << 29))});
        break;
      case 14:
        if (const auto fix = experiment_session_.get_suggested_fix())
          experiment_session_.apply_fix(*fix);
        break;
      case 15: start_sweep(); break;
      case 16:
        if (sweep_) sweep_->cancel_sweep();
        break;
      case 17:
        if (snapshot != nullptr) export_in_background(snapshot->prepared);
        break;
      case 18:
        if (snapshot != nullptr) request_access_map(*snapshot);
        break;
      case 19: open_lesson_step(); break;
      case 20: session_.add_step_to_draft(); break;
      case 21:
        if (random_.get_random_index(4) == 0)
          export_to_file(session_, directory_.get_path() / "program.cu");
        break;
      case 22: session_.export_job.cancel_export(); break;
      default: wait_briefly();
    }
    session_.update_state();
    if (sweep_) {
      EXPECT_FALSE(format_sweep_csv(*sweep_->get_view()).empty());
    }
  }

 private:
  std::string pick_one(const Strings& options) {
    return options[random_.get_random_index(options.size())];
  }

  void start_sweep() {
    const SweepPlan plan{.base = {.selection = {.shape = Dim3{256, 64}}},
                         .x = {"width", "", {"64", "100", "256"}}};
    sweep_.emplace(experiment_session_.pipeline, experiment_session_.gpu, plan,
                   experiment_session_.wake);
  }

  // A step with a challenge, which is checked, or any other, whose words may need a time.
  void open_lesson_step() {
    const Lesson& lesson =
        get_course_lessons()[random_.get_random_index(get_course_lessons().size())];
    const auto challenge = std::ranges::find_if(
        lesson.steps, [](const LessonStep& step) { return step.challenge.has_value(); });
    const bool solves = challenge != lesson.steps.end() && random_.get_random_index(2) == 0;
    const auto step =
        solves ? challenge - lesson.steps.begin() : random_.get_random_index(lesson.steps.size());
    session_.player.start_lesson(lesson, static_cast<int>(step), true);
    wait_briefly();
    if (solves) session_.player.check_solution();
  }

  void export_in_background(const std::shared_ptr<const PreparedLaunch>& prepared) {
    exporting_.start_work([prepared](const Deadline& deadline, const Job::Deliver&) {
      std::ignore = try_invoke([&] {
        return export_program(*prepared, make_worker_backend(), deadline.limit_duration(50ms));
      });
    });
  }

  void request_access_map(const AnalysisSnapshot& snapshot) {
    const ArrayGrid grid = make_array_grid(snapshot.prepared->get_program(), snapshot.get_launch(),
                                           *snapshot.trace, 0);
    const CellIndex tile{ceil_div(grid.row_count, 8), ceil_div(grid.column_count, 8)};
    experiment_session_.analysis.request_access_maps(
        {{.grid = grid, .tile = tile, .tiles = {8, 8}}});
    experiment_session_.analysis.select_cell(grid, {0, 1});
  }

  // Lets the slower jobs make progress.
  void wait_briefly() {
    for (std::size_t frames = random_.get_random_index(40); frames > 0 && !session_.is_idle();
         --frames) {
      std::this_thread::sleep_for(4ms);
      session_.update_state();
    }
  }

  Session& session_;
  ExperimentSession& experiment_session_ = session_.experiment;
  TemporaryDirectory directory_;
  Fuzzer& random_;
  std::vector<Experiment> launches_ = make_launches();
  std::optional<Sweep> sweep_;
  Job exporting_{[] {}};
};

TEST(Concurrency, AfterRandomActionsTheSessionShowsTheLastExperiment) {
  Fuzzer random(200);
  constexpr i64 kActionCount = 100;
  for (i64 done = 0; done < random.get_iteration_count(); done += kActionCount) {
    std::atomic<int> wake_count = 0;
    Session session({make_mock_worker_command()}, [&] { ++wake_count; });
    session.restore_state();  // and so keeps its state on disk
    ExperimentSession& experiment_session = session.experiment;
    experiment_session.apply_settings({{"shape", "300x200"}});
    RandomUser user(session, random);
    for (i64 perform_action = 0; perform_action < kActionCount; ++perform_action)
      user.perform_action();

    const Experiment last = make_doubling_experiment();
    session.player.close_lesson();
    experiment_session.set_setup({.custom = last});
    experiment_session.paused = false;
    experiment_session.connect_device({make_mock_worker_command()});
    ASSERT_TRUE(wait_until([&] {
      session.update_state();
      return session.is_idle();
    }));
    ASSERT_NE(experiment_session.analysis.get_current_snapshot(), nullptr);
    EXPECT_EQ(experiment_session.analysis.get_current_snapshot()->prepared->experiment.source,
              last.source);
    EXPECT_TRUE(experiment_session.analysis.get_current_snapshot()->totals->sites ==
                analyze_experiment(last).totals.sites);
    EXPECT_TRUE(experiment_session.get_timing());
    EXPECT_GT(wake_count, 0);
    // It is closed with work under way.
    for (i64 perform_action = 0; perform_action < 8; ++perform_action) user.perform_action();
  }
}

}  // namespace
}  // namespace wg::test
