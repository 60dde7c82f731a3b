// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/reference.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace softmax_tests {
namespace {

using Real = long double;

struct Term {
  Size place;
  Size weight_place;
  Real weight;
  Real z;     ///< scale * x, less the row's largest
  Real share; ///< exp(z) over the row's sum
};

struct Row {
  Size place;
  std::vector<Term> terms; ///< the entries that are not masked
  Real largest = -support::infinity;
  Real sum = 0;
};

Size place_in(Table const& table, Size o, Size k, Size i) {
  Shape const& s = table.shape;
  return ((((o % s[0]) * s[1]) + (k % s[1])) * s[2]) + (i % s[2]);
}

void normalise(Row& row) {
  for (Term const& term : row.terms) {
    if (term.weight != 0 && !std::isnan(row.largest) && !(term.z <= row.largest))
      row.largest = term.z;
  }
  if (row.largest == -support::infinity) row.terms.clear();
  for (Term& term : row.terms) {
    term.z -= row.largest;
    term.share = std::exp(static_cast<double>(term.z));
    if (term.weight != 0) row.sum += term.weight * term.share;
  }
  for (Term& term : row.terms) term.share /= row.sum;
}

/// The term with the largest share, and the shares of the others, which 1 less its own would lose.
struct Lead {
  Term const* term = nullptr;
  Real others = 0;

  explicit Lead(Row const& row) {
    Real most = 0;
    for (Term const& own : row.terms) {
      if (own.weight == 0 || !(own.weight * own.share > most)) continue;
      most = own.weight * own.share;
      term = &own;
    }
    for (Term const& own : row.terms) {
      if (&own != term && own.weight != 0) others += own.weight * own.share;
    }
  }
};

template <class Visit>
void for_each_row(Rows const& rows, Visit visit) {
  Shape const& shape = rows.x.shape;
  std::vector<std::vector<Size>> members(rows.groups);
  for (Size k = 0; k < shape[1]; ++k) {
    auto const group = static_cast<Size>(rows.group ? rows.group->data[k] : 0);
    if (group >= 0 && group < rows.groups) members[group].push_back(k);
  }
  for (Size place = 0; place < shape[0] * rows.groups * shape[2]; ++place) {
    Size const i = place % shape[2];
    Size const o = place / shape[2] / rows.groups;
    Row row{place, {}};
    for (Size const k : members[place / shape[2] % rows.groups]) {
      if (rows.keep && rows.keep->data[place_in(*rows.keep, o, k, i)] == 0) continue;
      Size const at = place_in(rows.x, o, k, i);
      Size const weight_at = rows.weights ? place_in(*rows.weights, o, k, i) : 0;
      row.terms.push_back({at, weight_at, rows.weights ? rows.weights->data[weight_at] : 1,
                           Real{rows.scale} * rows.x.data[at], 0});
    }
    normalise(row);
    visit(row);
  }
}

} // namespace

Results forward(Rows const& rows) {
  Shape const& shape = rows.x.shape;
  Results results{support::filled(shape, 0), support::filled(shape, -support::infinity),
                  support::filled({shape[0], rows.groups, shape[2]}, 0)};
  for_each_row(rows, [&](Row const& row) {
    Real const log_sum = std::log(row.sum);
    results.logsumexp.data[row.place] = static_cast<double>(row.largest + log_sum);
    for (Term const& term : row.terms) {
      if (term.weight == 0) continue;
      results.softmax.data[term.place] = static_cast<double>(term.weight * term.share);
      results.log_softmax.data[term.place] =
          static_cast<double>(std::log(static_cast<double>(term.weight)) + term.z - log_sum);
    }
    Lead const lead(row);
    if (lead.term == nullptr || lead.others > 0.5) return;
    Real const log_share = std::log1p(-lead.others);
    results.log_softmax.data[lead.term->place] = static_cast<double>(log_share);
    results.logsumexp.data[row.place] =
        static_cast<double>((Real{rows.scale} * rows.x.data[lead.term->place]) +
                            std::log(lead.term->weight) - log_share);
  });
  return results;
}

Gradients backward(Rows const& rows, Table Results::* output, Table const& incoming) {
  Gradients gradients{support::filled(rows.x.shape, 0),
                      support::filled(rows.weights ? rows.weights->shape : Shape{1}, 0)};
  for_each_row(rows, [&](Row const& row) {
    // The gradient with respect to a weight is own - share * common, where `own` comes through the
    // entry's own result, and `common` through the sum.
    auto const own = [&](Term const& term) -> Real {
      if (output == &Results::softmax) return incoming.data[term.place] * term.share;
      if (output == &Results::logsumexp || term.weight == 0) return 0;
      return incoming.data[term.place] / term.weight;
    };
    Real common = output == &Results::logsumexp ? -incoming.data[row.place] : 0;
    for (Term const& term : row.terms) {
      if (term.weight != 0) common += own(term) * term.weight;
    }
    Lead const lead(row);
    for (Term const& term : row.terms) {
      Real const dw = &term == lead.term ? (own(term) * lead.others) -
                                               (term.share * (common - (own(term) * term.weight)))
                                         : own(term) - (term.share * common);
      gradients.dw.data[term.weight_place] += static_cast<double>(dw);
      if (term.weight != 0)
        gradients.dx.data[term.place] = static_cast<double>(rows.scale * term.weight * dw);
    }
  });
  return gradients;
}

support::Verdict is_close(Table const& got, Table const& expected, double tolerance, double floor) {
  support::Verdict verdict(got.data.size() == expected.data.size());
  for (std::size_t i = 0; verdict && i < got.data.size(); ++i) {
    double const a = got.data[i];
    double const b = expected.data[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (std::isfinite(b) && std::abs(a - b) <= tolerance * (std::abs(b) + floor)) continue;
    verdict = false;
    verdict.message() << "entry " << i << " of " << support::describe(got.shape) << " is " << a
                      << ", not " << b;
  }
  return verdict;
}

} // namespace softmax_tests
