// What a run found, and on what evidence. `verify` and `sweep` share it, and so do all report formats.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ptxact::properties {

enum class Verdict : std::uint8_t { passed, failed, skipped };

/// What the emulator was checked against. `itself` is its other implementation, or a law. `published` is a
/// description of a chip that the model follows: nothing ran, so such a check is always skipped. `emulated` is the
/// device of `ptxact emulate`, which tests our device code and says nothing of any card.
enum class Basis : std::uint8_t { live, recorded, oracle, itself, published, emulated };

/// One property on one form.
struct Check {
  std::string property;
  Basis basis = Basis::itself;
  Verdict verdict = Verdict::passed;
  std::uint64_t cases = 0;
  /// For hardware evidence: the GPU, and whether it ran equivalent older instructions.
  std::string gpu;
  bool composed = false;
  std::string note;
  /// Cases that differ only in bits that the ISA leaves open, where the user chose to accept that or the
  /// recording is of another chip.
  std::uint64_t excused = 0;
  /// The cases were every input that there is.
  bool exhaustive = false;
  /// The recorded rows are a model's, whose hash equals one that a GPU gave.
  bool reconstructed = false;
  /// For a skipped check that this GPU could have run: what to do about it. The run then has status 3.
  std::string remedy;
};

struct Failure {
  std::string property;
  /// Lines that show the case in hex and decoded, each side labelled.
  std::vector<std::string> lines;
  std::string replay;
  /// The case as a section of a vector file; empty if it is not one form's case.
  std::string vector;
};

struct ClassHits {
  std::string name;
  int lane = 0;
  std::uint64_t hits = 0;
};

/// The outcome of a unit of work: a form in `verify`, a block of a form in `sweep`.
struct Result {
  std::string name;
  std::string family;
  int block = 0;
  std::vector<Check> checks;
  std::vector<Failure> failures;
  std::vector<ClassHits> coverage;
  /// The emulator's sweep digest, in hex.
  std::string digest;
  double seconds = 0;
};

/// Everything that decides a run's results. The shards of one run, and a run and its journal, agree on it.
struct Job {
  std::string command;
  std::string version;
  /// The seed, and any option that changes what is compared.
  std::map<std::string, std::string> settings;
  /// The units of work are each of these blocks of each of these names, in this order.
  std::vector<std::string> names;
  std::vector<int> blocks = {0};

  [[nodiscard]] std::size_t unit_count() const { return names.size() * blocks.size(); }
  friend bool operator==(const Job&, const Job&) = default;
};

struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] bool owns(std::size_t unit) const { return unit % count == index; }
  friend bool operator==(const Shard&, const Shard&) = default;
};

/// Where a run took place. With no GPU, `gpu` and `driver` are `none`.
struct Machine {
  std::string gpu;
  std::string driver;
  std::string toolkit;
  /// These tell the card from others of its model. Each is empty where it is not known.
  std::string host;
  std::string uuid;
  std::string serial;
  std::string pci_address;

  friend bool operator==(const Machine&, const Machine&) = default;
};

/// When, where and by which program some of the work was done. Reports of ptxact 1.0 have none.
struct Origin {
  /// The start, in UTC: `2026-01-31T08:00:00Z`.
  std::string date;
  std::string host;
  /// The linker's hash of the program.
  std::string build;

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// The wrong results of one form on one multiprocessor, in a soak.
struct SoakFault {
  std::string form;
  std::uint32_t multiprocessor = 0;
  std::uint64_t wrong = 0;
  std::uint64_t results = 0;
  /// A bit for each lane of a warp that had any, and each bit that was wrong in any.
  std::uint32_t lanes = 0;
  std::uint64_t flipped = 0;
  /// One wrong case was then run alone: in its own lane of this multiprocessor, and in all the rest of the card.
  std::uint64_t repeated = 0;
  std::uint64_t wrong_again = 0;
  std::uint64_t repeated_elsewhere = 0;
  std::uint64_t wrong_elsewhere = 0;
};

struct SoakedMultiprocessor {
  std::uint32_t multiprocessor = 0;
  std::uint64_t forms = 0;
  std::uint64_t results = 0;
};

/// What a sensor read.
struct Reading {
  std::string name;
  std::string unit;
  double lowest = 0;
  double mean = 0;
  double highest = 0;
  std::uint64_t samples = 0;
};

/// What NVML said during a soak. Whatever it did not say is left out.
struct CardHealth {
  static constexpr const char* corrected_ecc = "corrected ECC";
  static constexpr const char* uncorrected_ecc = "uncorrected ECC";
  static constexpr const char* xid = "Xid";

  std::vector<Reading> readings;
  std::vector<std::string> slowed_by;
  /// A count for each of the three kinds.
  std::map<std::string, std::uint64_t> errors;
  std::vector<std::uint64_t> xids;
};

struct SoakedCard {
  /// As in its checks.
  std::string gpu;
  std::uint32_t multiprocessors = 0;
  double seconds = 0;
  std::vector<std::string> forms;
  std::vector<SoakedMultiprocessor> work;
  std::vector<SoakFault> faults;
  CardHealth health;
};

struct Report {
  Job job;
  Shard shard;
  std::vector<Machine> machines;
  /// Finished units only, in the job's order.
  std::vector<Result> results;
  /// Why the report is partial; empty if it is whole.
  std::string stopped;
  bool gpu_failed = false;
  /// Evidence that the user required and the run lacked.
  std::vector<std::string> unmet_requirements;
  double seconds = 0;
  std::vector<Origin> origins;
  /// How many of the results were taken from a journal.
  std::uint64_t resumed = 0;
  /// Each visible GPU that could not be used, and why.
  std::vector<std::string> unusable_gpus;
  /// It was read from a journal, which does not say how its run ended.
  bool is_journal = false;
  std::vector<SoakedCard> soaked;
};

/// The job's units that belong to the shard, by number.
std::vector<std::size_t> units_of(const Job& job, Shard shard);

/// Sorts the results into the job's order, and drops repeats. Throws `InputError`, which names `place`, for one
/// that is not the shard's work. Gives the number of each one's unit.
std::vector<std::size_t> put_in_order(Report& report, const std::string& place);

/// One result a name, with its blocks added up. Names with no finished unit are left out.
std::vector<Result> rows_of(const Report& report);

/// Failed if any check failed, and skipped if none ran.
Verdict verdict_of(const Result& row);

/// What a check's cases were compared with.
std::string evidence_of(const Check& check);

/// A row's strongest evidence, such as `live native`, `recorded composed` or `oracle`.
std::string evidence_of(const Result& row);

/// A live GPU was there and could not run the form.
bool is_skipped_on_gpu(const Result& row);

bool has_failures(const Report& report);

/// Adds to `unmet_requirements` what the run lacks of the evidence asked for, and what a GPU could have given.
void judge_evidence(Report& report, bool require_gpu, bool require_native);

/// Joins the shards of one run. Throws `InputError` for a missing, repeated, partial or foreign one. With a
/// journal among them, the answer is a partial report of what there is. Whole runs of one job on different nodes or
/// cards become one run on all those cards.
Report merge_shards(const std::vector<std::pair<std::string, Report>>& named_shards);

}  // namespace ptxact::properties
