#include <filesystem>
#include <string>

#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

// Stand-ins for Slurm's commands give what one node cannot: several clusters, and the limits that
// need an accounting database. Their messages are those of Slurm's source.

namespace millrace::test {
namespace {

using Catch::Contains;

// Arrays go to the named clusters in turn, and each cluster counts its ids from 1. A file in queue/
// is an array, with a line for each task. $limit counts those, and $foreign jobs besides.
constexpr const char* sbatch_stand_in = R"sh(#!/bin/bash
for word; do
  case $word in
    --array=*) last=${word#*0-}; last=${last%\%*} ;;
    --clusters=*) IFS=, read -ra clusters <<<"${word#*=}" ;;
  esac
done
refuse() { printf 'sbatch: error: %s\n' "$@" >&2; exit 1; }
failed='Batch job submission failed:'
policy="$failed Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
turn=$(wc -l <accepted)
queued=$(cat queue/* 2>/dev/null | wc -l)
[[ -e foreign ]] && queued=$((queued + $(<foreign)))
((turn < ${broken_from:-999})) || refuse QOSMaxWallDurationPerJobLimit "$policy"
((last < ${remote_size:-999})) || refuse "$failed Invalid job array specification"
((queued + last < ${limit:-999})) || refuse "${limit_name:-AssocMaxSubmitJobLimit}" "$policy"
((${#clusters[@]})) && cluster=${clusters[turn % ${#clusters[@]}]}
id=$(($(grep -c "^$cluster:" accepted) + 1))
echo "$cluster: $((last + 1)) beside $queued" >>accepted
for ((task = 0; task <= last; ++task)); do
  echo "SLURM_ARRAY_TASK_ID=$task sh '${*: -2:1}' ${*: -1}"
done >"queue/on$cluster.$id"
echo "$id${cluster:+;$cluster}"
)sh";

// Time passes with each question: an array runs once it has been listed, and on the cluster `slow`
// after three times. Foreign jobs end one by one.
constexpr const char* squeue_stand_in = R"sh(#!/bin/bash
shopt -s nullglob
for word; do [[ $word == --clusters=* ]] && cluster=${word#*=}; done
[[ $cluster ]] && echo "CLUSTER: $cluster"
if [[ -e foreign ]] && (($(<foreign) > 0)); then
  echo "900 RUNNING None"
  echo $(($(<foreign) - 1)) >foreign
fi
for array in queue/on"$cluster".*; do
  id=${array##*.}
  if [[ -e held ]]; then echo "$id PENDING JobHeldUser"; continue; fi
  echo "$array" >>listed
  wait=1
  [[ $cluster == slow ]] && wait=3
  if (($(grep -cx "$array" listed) > wait)); then
    sh "$array" >>node.log 2>&1
    rm "$array"
  else
    echo "$id PENDING Priority"
  fi
done
exit 0
)sh";

// A study of six points, with its table in here/.
void set_up_stand_ins(const std::string& members = R"("workloads": ["chase.json"],
  "sweep": {"params.count": {"from": 1, "to": 6}})") {
  write_study(members);
  write_scratch("bin/sbatch", sbatch_stand_in);
  write_scratch("bin/squeue", squeue_stand_in);
  write_scratch("bin/scontrol", "#!/bin/sh\necho \"MaxArraySize = ${size:-2}\"\n");
  write_scratch("bin/scancel", "#!/bin/sh\nrm -f queue/*\n");
  REQUIRE(run_script("chmod +x bin/*; mkdir queue; touch accepted; "
                     "\"$millrace\" sweep study.json --out here &>log") == 0);
}

// `sweep` runs the study through the stand-ins.
int with_stand_ins(const std::string& script) {
  return run_script(R"sh(PATH=$PWD/bin:$PATH
    command=("$millrace" sweep study.json --out out --slurm --pack 1)
    sweep() { timeout 100 "${command[@]}" "$@" &>log; }
    await() { until grep -qs "$1" log; do ((SECONDS < 60)) || exit 99; sleep 0.02; done; }
    rm -f log
    )sh" + script);
}

std::string slurm_file(const std::string& name) {
  return read_whole(scratch_folder() / name);
}

TEST_CASE("slurm: each array is polled on its own cluster") {
  set_up_stand_ins();
  CHECK(with_stand_ins("sweep --sbatch=--clusters=fast,slow") == 0);
  CHECK_THAT(slurm_file("log"), Contains("array(s) 1;fast, 1;slow, 2;fast"));
  CHECK(table_in("out") == table_in("here"));
}

TEST_CASE("slurm: an array shrinks to what the other cluster takes") {
  set_up_stand_ins();
  CHECK(with_stand_ins("size=1001 remote_size=3 sweep --sbatch=--clusters=fast") == 0);
  CHECK(slurm_file("accepted") == "fast: 3 beside 0\nfast: 3 beside 3\n");
  CHECK(table_in("out") == table_in("here"));
}

TEST_CASE("slurm: past a limit on submitted jobs, the rest are submitted as room comes") {
  set_up_stand_ins();
  // The limit is met by a later array, by the first alone, or by the user's other jobs.
  const std::string cluster = GENERATE("limit=4", "limit=2 size=1001", "echo 3 >foreign; limit=3",
                                       "limit=4 limit_name=QOSGrpSubmitJobsLimit");
  INFO(cluster);
  CHECK(with_stand_ins(cluster + " sweep") == 0);
  CHECK_THAT(slurm_file("log"), Contains("the rest follow as room comes") && Contains("SubmitJob"));
  CHECK(table_in("out") == table_in("here"));
  run_script("rm -r out queue foreign listed accepted");
}

TEST_CASE("slurm: --jobs holds although a limit has cut the array") {
  set_up_stand_ins();
  CHECK(with_stand_ins("limit=4 size=1001 sweep --jobs 2") == 0);
  CHECK(slurm_file("accepted") == ": 3 beside 0\n: 3 beside 0\n");
}

TEST_CASE("slurm: a refusal that no waiting cures ends the command, and cancels nothing") {
  set_up_stand_ins();
  CHECK(with_stand_ins("limit=0 sweep") == 2);
  CHECK_THAT(slurm_file("log"),
             Contains("not even one task") && Contains("AssocMaxSubmitJobLimit"));

  CHECK(with_stand_ins("broken_from=2 sweep --sbatch=--clusters=fast,slow") == 2);
  CHECK_THAT(slurm_file("log"),
             Contains("QOSMaxWallDurationPerJobLimit") &&
                 Contains("`scancel --clusters=fast 1; scancel --clusters=slow 1` stops them"));
  CHECK(with_stand_ins("sweep") == 0);
  CHECK_THAT(slurm_file("log"), Contains("2 to simulate, 4 reused"));
  CHECK(table_in("out") == table_in("here"));
}

TEST_CASE("slurm: the reason for a held job is shown, also to the command that picks it up") {
  set_up_stand_ins();
  CHECK(with_stand_ins(R"sh(touch held
    "${command[@]}" &>log &
    await JobHeldUser
    kill $!; wait $!; mv log first
    sweep &
    await JobHeldUser
    rm held
    wait $!)sh") == 0);
  CHECK_THAT(slurm_file("first"), Contains("waiting: JobHeldUser (array 1, 2, 3)") &&
                                      Contains("`scancel 1 2 3` stops them"));
  CHECK(table_in("out") == table_in("here"));
}

TEST_CASE("slurm: an option reaches sbatch as it was typed") {
  set_up_stand_ins();
  write_scratch("bin/sbatch", "#!/bin/sh\nprintf '<%s>' \"$@\"\nexit 1\n");
  write_scratch("option", R"(--comment=Ann's "L2" run; $HOME & *)");
  CHECK(with_stand_ins(R"sh(sweep "--sbatch=$(<option)")sh") == 2);
  CHECK_THAT(slurm_file("log"), Contains("sbatch failed: <--parsable>") &&
                                    Contains(R"(<--comment=Ann's "L2" run; $HOME & *>)"));
}

TEST_CASE("slurm: variables that would hide jobs or upset scontrol do not reach the commands") {
  set_up_stand_ins();
  write_scratch("bin/scontrol", "#!/bin/sh\necho \"<$SLURM_CLUSTERS|$SQUEUE_STATES>\"\nexit 1\n");
  const auto [clusters, seen] = GENERATE(
      table<std::string, std::string>({{"fast", "<fast|>"}, {"fast,slow", "<|>"}, {"all", "<|>"}}));
  CHECK(with_stand_ins("SQUEUE_STATES=R SLURM_CLUSTERS=" + clusters + " sweep") == 2);
  CHECK_THAT(slurm_file("log"), Contains("scontrol failed: " + seen));
  run_script("rm -r out queue");
}

TEST_CASE("slurm: no output replaces a file that only a node reads") {
  // The file is named further on than a study reads ahead.
  write_scratch("ids.json", "[1, 2]");
  write_scratch("late.json", R"({"ops": [
    {"op": "repeat", "count": 100001, "ops": [{"op": "barrier", "part_of": "first"}]},
    {"tensors": {"ids": {"shape": [2], "dtype": "i32", "values": {"file": "ids.json"}}}}]})");
  set_up_stand_ins(R"("workloads": ["late.json"])");
  CHECK(with_stand_ins("sweep --json ids.json") == 2);
  CHECK_THAT(slurm_file("log"), Contains("ids.json, which this command reads"));
  CHECK_THAT(slurm_file("node.log"), Contains("ids.json, which this command reads"));
  CHECK(slurm_file("ids.json") == "[1, 2]");
}

}  // namespace
}  // namespace millrace::test
