// Compiles a challenge's kernels and checks answers to it, for the window and the commands.
#pragma once

#include "lesson/challenge.hpp"
#include "worker/pipeline.hpp"

namespace wg {

// `step` must have a challenge. Throws if its solution does not compile or has a fault.
std::unique_ptr<ChallengeChecker> make_challenge_checker(Pipeline& pipeline, const LessonStep& step,
                                                         const Deadline& deadline = {});

// For ChallengeOptions::predict_time_us. It always uses the H200's profile, so that a student and a
// teacher get the same result. Its worker starts on the first call.
std::function<double(const PreparedLaunch&)> make_time_predictor(const Deadline& deadline = {});

// Replaces each challenge's solution with digests of its outputs. Throws if a solution does not
// pass its own challenge, or if another part of the lesson would reveal it.
Lesson make_student_copy(Pipeline& pipeline, Lesson lesson);

}  // namespace wg
